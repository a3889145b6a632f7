# Multinomial logistic regression with an L2 penalty, solved to convergence.
defaults: [/schema/logistic@_here_, _self_]
_target_: dimsweep.classifiers.logistic.Logistic
C: 1.0              # the inverse of the penalty's strength
class_weight: null  # balanced, or {class:weight,...}
max_iter: 5000      # a fit that needs more is flagged as not converged
