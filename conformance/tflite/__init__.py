"""The .tflite format: `reader` makes a HAL model of a file, and `writer` a file of a HAL model."""
