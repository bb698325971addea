package dev.deice.core.sweep;

import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.FileKind;
import dev.deice.core.table.Layout;
import dev.deice.core.table.MetadataName;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Which listed files may go if nothing keeps them: a pure function of name and age.
 *
 * @param orphanCutoff unreferenced files older than this go; {@link #NEVER} if not sweeping
 * @param releaseCutoff files up to this time may have been written for an expiring snapshot
 */
record Candidates(Layout layout, long orphanCutoff, long releaseCutoff, OldMetadata oldMetadata) {
  static final long NEVER = Long.MIN_VALUE;

  /** Why a file may go. The audit trail shows the lower-case name. */
  enum Reason {
    /** Only snapshots that this run expired reach it. This needs proof. */
    EXPIRED,
    SUPERSEDED,
    UNREFERENCED
  }

  /**
   * @param logVersion the lowest version that the metadata log keeps
   * @param logMillis the time of the oldest file that it keeps
   * @param keepFrom the policy keeps this version and later ones, in the log or not
   * @param graceCutoff files up to this time have waited out the metadata grace
   */
  record OldMetadata(long logVersion, long logMillis, long keepFrom, long graceCutoff) {
    static final OldMetadata NONE = new OldMetadata(0, NEVER, 0, NEVER);
  }

  Optional<Reason> reason(StoredFile file) {
    if (isNoTableFile(file.location())) {
      return Optional.empty();
    }
    FileKind kind = layout.kind(file.location());
    if (kind == FileKind.TABLE_METADATA) {
      return metadataReason(file);
    }
    if (file.modifiedMillis() < orphanCutoff && mayBeOrphan(file.location(), kind)) {
      return Optional.of(Reason.UNREFERENCED);
    }
    return file.modifiedMillis() <= releaseCutoff ? Optional.of(Reason.EXPIRED) : Optional.empty();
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
    return file.modifiedMillis() < orphanCutoff
        ? Optional.of(Reason.UNREFERENCED)
        : Optional.empty();
  }

  /** A metadata path may be a folder with other uses, and a data path may serve many tables. */
  private boolean mayBeOrphan(String location, FileKind kind) {
    return Locations.isWithin(location, layout.location())
        || kind != FileKind.DATA
        || (Layout.isOwn(location) && layout.owns(location));
  }

  /** Hadoop's convention hides what is not table data, such as a stream's checkpoints. */
  private boolean isNoTableFile(String location) {
    if (location.endsWith("/version-hint.text")) {
      return true;
    }
    if (Layout.isOwn(location) || !(location.contains("/_") || location.contains("/."))) {
      return false;
    }
    String folder =
        Stream.of(layout.dataFolder(), layout.metadataFolder(), layout.location())
            .filter(each -> Locations.isWithin(location, each))
            .max(Comparator.comparingInt(String::length))
            .orElse(Locations.bucket(location));
    String below = Locations.tidy(location).substring(Locations.tidy(folder).length());
    // Athena's hash folders are six characters of base64, so one in 64 starts with an underscore.
    String checked = layout.hashed() ? below.replaceFirst("^/[\\w-]{6}/", "/") : below;
    return Arrays.stream(checked.split("/", -1))
        .anyMatch(
            segment ->
                (segment.startsWith("_") || segment.startsWith(".")) && !segment.contains("="));
  }
}
