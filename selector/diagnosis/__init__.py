"""The paper's diagnosis of a trained model: its curves by class and epoch, its fit, and its use of the background."""
