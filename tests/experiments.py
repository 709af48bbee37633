"""Generated experiments, with each row's true effect."""

import numpy as np
import pandas as pd


def trial(rows=4000, seed=0, treated=0.5, effect=lambda frame: 0.4 * (frame["moved"] > 0) - 0.1, amount=False):
    """`loyal` says who buys anyway, and `moved` whom the treatment changes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["loyal", "moved", "noise"])
    frame["arm"] = (rng.random(rows) < treated).astype(int)
    truth = np.broadcast_to(effect(frame), rows)
    mean = 0.25 + 0.35 * (frame["loyal"] > 0) + frame["arm"] * truth
    frame["y"] = 1000 + mean + rng.normal(0, 0.4, rows) if amount else (rng.random(rows) < mean).astype(int)
    return frame, truth


TERMS = {"target": "y", "treatment": "arm"}
