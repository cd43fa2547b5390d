/**
 * Git's pack files: parsing, writing and checking them, and keeping track of those that a replica has. JGit trusts what it reads from disk,
 * so these classes check every index, entry and object before it is used.
 */
@NullMarked
package dev.holdfast.disk.pack;

import org.jspecify.annotations.NullMarked;
