"""The CPPNs of Picbreeder (Secretan et al. 2011): their functions, their colours and their files."""
