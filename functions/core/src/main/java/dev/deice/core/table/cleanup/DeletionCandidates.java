package dev.deice.core.table.cleanup;

import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.FileKind;
import dev.deice.core.table.MetadataName;
import dev.deice.core.table.OrphanFolders;
import dev.deice.core.table.TableLayout;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides from name and age alone which files may be deleted if nothing refers to them.
 *
 * @param orphanCutoff unreferenced files older than this are orphans; {@link #NEVER} if not
 *     sweeping
 * @param releaseCutoff files up to this time may have been written for an expiring snapshot
 */
record DeletionCandidates(
    TableLayout layout,
    long orphanCutoff,
    long releaseCutoff,
    OldMetadata oldMetadata,
    OrphanFolders folders) {
  static final long NEVER = Long.MIN_VALUE;

  DeletionCandidates { // Release 0.1.0 stored none.
    folders = Objects.requireNonNullElseGet(folders, () -> OrphanFolders.of(layout, Stream.of()));
  }

  /** Why a file may be deleted. The audit trail shows the name in lower case. */
  enum Reason {
    /** Only snapshots that this run expired refer to the file. Reading them must prove it. */
    EXPIRED,
    SUPERSEDED,
    UNREFERENCED,
    /** An old file that is no longer referenced. The expired snapshots were too many to read. */
    EXPIRED_OR_UNREFERENCED
  }

  /**
   * The limits that decide which metadata files are superseded.
   *
   * @param logVersion the lowest version that the metadata log keeps
   * @param logMillis the time of the oldest file that the log keeps
   * @param keepFrom the policy keeps this version and later ones, in the log or not
   * @param graceCutoff files up to this time are older than {@code metadataGrace}
   */
  record OldMetadata(long logVersion, long logMillis, long keepFrom, long graceCutoff) {
    static final OldMetadata NONE = new OldMetadata(0, NEVER, 0, NEVER);
  }

  Optional<Reason> reason(StoredFile file) {
    if (folders.isHidden(file.location())) {
      return Optional.empty();
    }
    if (layout.kind(file.location()) == FileKind.TABLE_METADATA) {
      return metadataReason(file);
    }
    if (isOrphan(file)) {
      return Optional.of(Reason.UNREFERENCED);
    }
    return mayBeReleased(file) ? Optional.of(Reason.EXPIRED) : Optional.empty();
  }

  boolean hasReason(StoredFile file, Reason reason) {
    return reason(file).equals(Optional.of(reason));
  }

  private Optional<Reason> metadataReason(StoredFile file) {
    long version = MetadataName.of(file.location()).number();
    if (version >= 0 && version < oldMetadata.logVersion()) {
      if (version >= oldMetadata.keepFrom() || file.modifiedMillis() > oldMetadata.graceCutoff()) {
        return Optional.empty();
      }
      if (file.modifiedMillis() <= oldMetadata.logMillis()) {
        return Optional.of(Reason.SUPERSEDED);
      }
    }
    return isOrphan(file) ? Optional.of(Reason.UNREFERENCED) : Optional.empty();
  }

  /** Whether an expiring snapshot might refer to the file. */
  boolean mayBeReleased(StoredFile file) {
    if (releaseCutoff == NEVER) {
      return false;
    }
    FileKind kind = layout.kind(file.location());
    // Statistics may be computed long after their snapshot.
    return kind == FileKind.STATISTICS
        || (file.modifiedMillis() <= releaseCutoff && kind != FileKind.TABLE_METADATA);
  }

  /** Whether the file is as old as an orphan, but in a folder that other tools may use. */
  boolean isForeign(StoredFile file) {
    return file.modifiedMillis() < orphanCutoff
        && layout.owns(file.location())
        && !TableLayout.isOwn(file.location())
        && !folders.contain(file.location());
  }

  private boolean isOrphan(StoredFile file) {
    return file.modifiedMillis() < orphanCutoff && folders.mayHoldOrphan(file.location());
  }
}
