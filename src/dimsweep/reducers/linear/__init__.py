"""PCA and its relatives: reducers that are one matrix product, or a choice of columns."""
