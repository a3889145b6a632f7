# Your own table, .npz, .mat or .RData file, IDX folder or folder of images
defaults: [/schema/file@_here_, _self_]

_target_: dimsweep.data.files.load_file
path: ???  # the file or folder
test_path: null  # a second one that holds the test rows
label: null  # column (name, or position from 0; -1 is the last) or array; null finds it
drop: []  # columns to leave out
keep: []  # columns to use although they look like IDs
categorical: []  # columns to encode as categories although they hold numbers
group: null  # column or array whose rows stay on one side; for images, a pattern in the path
features: null  # the array or sheet to read; null takes the largest
image_shape: null  # [h,w] or [h,w,channels], if the rows are flattened images
column_major: null  # their pixel order; null means true for MATLAB and R files only
resize: null  # [h,w] to scale image files to
grey: false  # turn colour image files grey
header: null  # whether a table starts with column names; null finds out
decimal: null  # point or comma; null finds out
encoding: utf-8  # of a text file

validation: 0.1  # share of the rows that are not test rows
test: 0.2  # share of all rows, unless the data has its own test rows
seed: 0  # draws the split
folds: null  # cross-validate over this many folds instead of one validation set
