"""The standalone service. Installed as `pwdist_server`."""
