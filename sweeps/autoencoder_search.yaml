# Searches the training settings of a 32-number autoencoder, with pruning
overrides:
  - reducer=autoencoder
  - reducer.k=32
  - reducer.activation=relu,tanh,sigmoid,gelu,elu
  - reducer.lr=tag(log, interval(0.0001, 0.03))
  - reducer.batch_size=128,256,512
  - code_scaling=standard
  - search.trials=40
