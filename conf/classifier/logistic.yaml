# Multinomial logistic regression with an L2 penalty, solved to convergence.
defaults: [/schema/logistic@_here_, _self_]
_target_: dimsweep.classifiers.logistic.Logistic
