"""The optimal attacker's success rate: from a fitted law, and by distribution-free bounds."""
