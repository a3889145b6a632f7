# 1,797 handwritten digits, 8 x 8; needs no download
defaults: [/schema/digits@_here_, _self_]
_target_: dimsweep.data.builtin.digits.load_digits
