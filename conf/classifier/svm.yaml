# A support vector machine, one class against one.
defaults: [/schema/svm@_here_, _self_]
_target_: dimsweep.classifiers.svm.SVM
