-- The fork networks whose members do not all have one key in their origins, because some were made before origins carried it.
-- Each gets the key of its oldest member. DiskCrawler puts that key on the disks of the other members.
CREATE TABLE mixed_networks (
    network_id      bigint PRIMARY KEY,
    virtual_storage text   NOT NULL,
    network_key     bigint NOT NULL
);

CREATE INDEX mixed_networks_by_key ON mixed_networks (network_key);

INSERT INTO mixed_networks
SELECT coalesce(network_id, id), min(virtual_storage), (array_agg(origin >> 16 ORDER BY id))[1]
FROM (SELECT id, network_id, virtual_storage, origin FROM repositories
      UNION ALL SELECT id, network_id, virtual_storage, origin FROM deleted_repositories) members
GROUP BY 1
HAVING min(origin >> 16) <> max(origin >> 16)
ON CONFLICT DO NOTHING;
