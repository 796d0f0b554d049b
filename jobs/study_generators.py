"""The two generators of Hu's study, each trained through its own library. Neither is a dependency of the product.

The results in docs/study.md are from ctgan 0.12.1 and realtabformer 0.2.4, at the size "small".
"""

import os
import tempfile
from contextlib import chdir

import pandas as pd


def ctgan(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The paper's settings: 75 epochs, batches of 500, and the library's defaults for the rest."""
    from ctgan import CTGAN

    model = CTGAN(epochs=75, batch_size=500)
    model.set_random_state(seed)
    model.fit(train, discrete_columns=[name for name in train.columns if name != "age"])
    return model.sample(len(train))


def realtabformer(train: pd.DataFrame, seed: int, size: str) -> pd.DataFrame:
    """`size` is "paper", which takes days without a GPU, or "small", which takes minutes."""
    os.environ.setdefault("WANDB_DISABLED", "true")
    from realtabformer import REaLTabFormer
    from transformers import GPT2Config

    settings: dict[str, object] = {"epochs": 100}
    if size == "small":
        network = GPT2Config(n_layer=2, n_embd=64, n_head=4)
        settings = {"epochs": 10, "tabular_config": network, "learning_rate": 2e-3, "gradient_accumulation_steps": 1}
    device = "cuda" if has_gpu() else "cpu"
    # The library leaves checkpoints, which have learnt the real rows, in the working folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        model = REaLTabFormer(model_type="tabular", batch_size=256, random_state=seed, report_to="none", **settings)
        # Version 0.2.4 crashes in its check for overfitting, which n_critic=0 turns off.
        model.fit(train, device=device, n_critic=0)
        return model.sample(n_samples=len(train), gen_batch=1024, device=device)


def has_gpu() -> bool:
    import torch

    return bool(torch.cuda.is_available())
