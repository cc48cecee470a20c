"""What agents share to compute: the coding of observations and actions, batches, tables, graphs and layers."""
