/** What the other two packages share. It is not part of the API, and may change in any release. */
package dev.tailrace.internal;
