"""The confusion matrix: claims known to be true or false, against the verdicts that they get."""
