"""Convert files, arrays and data frames to one validated `PredictionTable`."""
