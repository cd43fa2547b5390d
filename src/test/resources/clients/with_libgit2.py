"""One step of OtherClientsIT, through libgit2."""
import sys

import pygit2

command, url, directory, token, depth = sys.argv[1:]
options = {"callbacks": pygit2.RemoteCallbacks(credentials=pygit2.UserPass("git", token))}
if int(depth):
    options["depth"] = int(depth)

if command == "clone":
    pygit2.clone_repository(url, directory, **options)
elif command == "fetch":
    pygit2.Repository(directory).remotes["origin"].fetch(**options)
else:
    pygit2.Repository(directory).remotes["origin"].push(["refs/heads/topic"], **options)
