"""The `tflite` runner's commands: a .tflite file into C, and TFLite Micro as its reference."""
