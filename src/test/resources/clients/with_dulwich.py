"""One step of OtherClientsIT, through dulwich."""
import sys

from dulwich import porcelain

command, url, directory, token, depth = sys.argv[1:]
login = {"username": "git", "password": token}

if command == "clone":
    porcelain.clone(url, directory, depth=int(depth) or None, **login)
elif command == "fetch":
    porcelain.fetch(directory, "origin", depth=int(depth) or None, **login)
else:
    porcelain.push(directory, url, "refs/heads/topic", **login)
