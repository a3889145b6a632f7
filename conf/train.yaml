defaults:
  - /schema/train@_here_
  - data: fashion_mnist
  - reducer: pca
  - classifier: logistic
  - _self_

scaling: standard    # of the features: standard, center, minmax or none
code_scaling: none   # of the code, alike for every reducer: none or standard
seed: 0              # of initial weights; seed=0:4 repeats each setting five times

# The settings below describe the sweep as a whole, and cannot be swept.
sweep: null          # a file in sweeps/
experiment: dimsweep # the MLflow experiment
search:
  trials: null       # search adaptively, for this many settings
  timeout: null      # search adaptively, for this many seconds
  metric: val/f1_macro  # what ranks settings; [val/f1_macro,k] gives the Pareto front
  tolerance: 0.01    # the score that you would give up for a smaller code
  sampler: tpe       # any Optuna sampler: tpe, random, gp, cmaes, nsgaii, qmc, ...
  pruner: quartile   # quartile, none, or any Optuna pruner: median, hyperband, ...
  batch: 4           # settings proposed at a time, and so the most fitted at once
  seed: 0            # of the sampler
refit: false         # fit the winner again on training + validation rows
keep_models: null    # store only the models of the best N settings
register: null       # NAME@ALIAS: put the winner in MLflow's model registry
rerun: false         # fit again what the store already holds
dry_run: false       # list the trials, and fit nothing
workers: null        # fit in this many local processes
cluster: null        # fit on the Dask cluster at tcp://host:port
device: auto         # of networks: auto, cpu or cuda
