# How far can this data be compressed? It is what 'dimsweep find' runs
overrides:
  - reducer=none,pca,ordered_autoencoder,lda,pls,select
  - reducer.k=auto
  - code_bits=auto
  - scaling=auto
  - classifier.C=auto
  - data.test=auto
  - search.reference=none
  - search.winner=smallest
  - refit=auto
