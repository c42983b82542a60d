"""What every other package may use. Nothing here knows of models, targets or runners."""
