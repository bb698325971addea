package dev.deice.core.steps.analyze;

import org.apache.datasketches.theta.CompactSketch;
import org.apache.datasketches.theta.SetOperation;
import org.apache.datasketches.theta.Sketch;
import org.apache.datasketches.theta.UpdateSketch;

/**
 * A set of values, as a sample of their hashes.
 *
 * @param hasEmpty whether it has the value of no bytes, which DataSketches ignores
 */
record ValueSet(CompactSketch hashes, boolean hasEmpty) {
  /** Gives a standard error of 0.8%. At the default size, one column in 700 is off by over 5%. */
  static final int ENTRIES = 1 << 14;

  static final ValueSet NONE = new ValueSet(UpdateSketch.builder().build().compact(), false);

  /** A union keeps the lowest hashes, so the result does not depend on the order of values. */
  ValueSet plus(Sketch more, boolean moreHasEmpty) {
    return new ValueSet(
        SetOperation.builder().setNominalEntries(ENTRIES).buildUnion().union(hashes, more),
        hasEmpty || moreHasEmpty);
  }

  ValueSet minus(ValueSet other) {
    return new ValueSet(
        other.hashes.isEmpty()
            ? hashes
            : SetOperation.builder().buildANotB().aNotB(hashes, other.hashes),
        hasEmpty && !other.hasEmpty);
  }

  long estimate() {
    return Math.round(hashes.getEstimate()) + (hasEmpty ? 1 : 0);
  }
}
