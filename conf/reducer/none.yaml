# The baseline: the classifier sees every feature.
_target_: dimsweep.reducers.identity.NoReduction
