/** Finds the folders of a location that belong to no table. It only reads. */
@NullMarked
package dev.deice.core.monitor.unowned;

import org.jspecify.annotations.NullMarked;
