/** What Tailrace adds to {@code org.tensorflow}: calls by signature, shared memory, debugging. */
package dev.tailrace;
