package dev.deice.core.steps.analyze;

import dev.deice.core.table.columns.SingleValues;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.datasketches.hash.MurmurHash3;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.datasketches.thetacommon.ThetaUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.util.ByteBuffers;

/** The distinct values of one column, as a theta sketch. Many threads may add values. */
final class ColumnSketch implements SingleValues.Sink {
  static final String TYPE = StandardBlobTypes.APACHE_DATASKETCHES_THETA_V1;
  static final String ESTIMATE = "ndv";

  private static final String HAS_EMPTY = "deice.empty";

  private static final int RECENT = 1 << 10;

  private final UpdateSketch added =
      UpdateSketch.builder().setNominalEntries(ValueSet.ENTRIES).build();
  private final CompactSketch earlier;
  // Read without the lock: a stale value only lets the sketch see a value that it then rejects.
  private final long[] recentHashes = new long[RECENT];
  private volatile long theta;
  private volatile boolean hasEmpty;

  ColumnSketch() {
    earlier = added.compact();
    theta = Long.MAX_VALUE;
  }

  /** Goes on from a stored blob. Throws an unchecked exception if it is not a sketch. */
  ColumnSketch(ByteBuffer blob, Map<String, String> properties) {
    earlier = CompactSketch.heapify(Memory.wrap(ByteBuffers.toByteArray(blob)));
    theta = earlier.getThetaLong();
    hasEmpty = properties.containsKey(HAS_EMPTY);
  }

  /** Throws an unchecked exception if the blob is not a sketch. */
  static void check(BlobMetadata about, ByteBuffer blob) {
    var unused = new ColumnSketch(blob, about.properties());
  }

  /** Nearly all values are too high to be kept, or are known. Those need no copy and no lock. */
  @Override
  public void accept(byte[] bytes, int offset, int length) {
    if (length == 0) {
      hasEmpty = true;
      return;
    }
    long hash = MurmurHash3.hash(bytes, offset, length, ThetaUtil.DEFAULT_UPDATE_SEED)[0] >>> 1;
    int slot = (int) hash & (RECENT - 1);
    if (hash < theta && recentHashes[slot] != hash) {
      add(Arrays.copyOfRange(bytes, offset, offset + length));
      recentHashes[slot] = hash;
    }
  }

  private synchronized void add(byte[] value) {
    added.update(value);
    theta = Math.min(earlier.getThetaLong(), added.getThetaLong());
  }

  synchronized ValueSet values() {
    return new ValueSet(earlier, false).plus(added, hasEmpty);
  }

  static Blob toBlob(ValueSet all, int fieldId, Snapshot snapshot) {
    Map<String, String> properties = new HashMap<>();
    properties.put(ESTIMATE, Long.toString(all.estimate()));
    if (all.hasEmpty()) {
      properties.put(HAS_EMPTY, "true");
    }
    return new Blob(
        TYPE,
        List.of(fieldId),
        snapshot.snapshotId(),
        snapshot.sequenceNumber(),
        ByteBuffer.wrap(all.hashes().toByteArray()),
        null,
        properties);
  }
}
