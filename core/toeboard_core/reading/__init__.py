"""From a file or DataFrame to text cells, and on to answers under a codebook's column names."""
