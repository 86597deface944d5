"""Random functions and claims, labelled by a brute force that shares no code with scevsmt."""
