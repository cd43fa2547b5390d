-- A bound hold belongs to a note, and ends only when that note is deleted. The owner's name does not tell: a client may use
-- note/7 for its own pins, and a restored backup has the pins without the notes.
ALTER TABLE pin_owners ADD COLUMN bound boolean NOT NULL DEFAULT false;

-- A keep-around request in a note's name may have replaced the source, and set an expiry.
UPDATE pin_owners SET bound = true, source = 'note', expires_at = NULL
FROM notes
WHERE pin_owners.owner = 'note/' || notes.id AND pin_owners.repository_id = notes.repository_id
  AND pin_owners.sha COLLATE "default" IN (notes.base_sha, notes.start_sha, notes.head_sha);
