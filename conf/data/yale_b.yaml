# Yale Faces B, the published subset: 2,000 images of 10 people, 30 x 20
defaults: [/schema/yale_b@_here_, _self_]
_target_: dimsweep.data.builtin.yale.load_yale_b
test: 0.692  # as in Tran's 1,800 / 4,050 split
