"""The `synth-eval` command."""
