# A support vector machine, one class against one.
defaults: [/schema/svm@_here_, _self_]
_target_: dimsweep.classifiers.svm.SVM
C: 10.0             # the inverse of the penalty's strength
kernel: rbf         # rbf, linear, poly or sigmoid
gamma: scale        # scale, auto or a number
degree: 3           # of poly
coef0: 0.0          # of poly and sigmoid
class_weight: null  # balanced, or {class:weight,...}
max_rows: 150000    # more training rows are refused, as they could take hours
