"""The records that pass between the layers: metrics, scores, sentences and a finished run."""
