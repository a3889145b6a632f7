# Your own table, .npz, .mat or .RData file, IDX folder or folder of images
defaults: [/schema/file@_here_, _self_]
_target_: dimsweep.data.files.load_file
