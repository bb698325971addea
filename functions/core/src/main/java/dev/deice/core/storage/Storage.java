package dev.deice.core.storage;

import dev.deice.core.problem.ErrorCode;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes a table's files. Implementations are thread-safe, retry transient errors, take
 * locations literally, and throw {@link dev.deice.core.problem.DeiceException}.
 */
public interface Storage {
  /** The most locations that one {@link #delete} takes. */
  int DELETE_BATCH = 1000;

  /** The smallest part of an upload that S3 takes, other than the last. */
  long LEAST_PART = 5 << 20;

  /** The largest target file size. A file that overshoots it still fits in one upload. */
  long LARGEST_TARGET = 2L << 30;

  /** The read limit for a whole file: the largest array size. */
  int WHOLE = Integer.MAX_VALUE - 8;

  /** Files in code point order, and the token for the next page if there may be more. */
  record Page(List<StoredFile> files, @Nullable String next) {}

  /** A small file's text, and the version to give {@link #writeIf}. */
  record Versioned(String text, String version) {}

  /** A file that was not deleted. If {@code code} is transient, a retry may succeed. */
  record DeleteFailure(String location, String reason, ErrorCode code) {
    public DeleteFailure(String location, String reason) {
      this(location, reason, ErrorCode.DELETE_FAILED);
    }
  }

  /** Returns the location as a listing would spell it. */
  String resolve(String location);

  /**
   * Lists one page of the files whose location starts with a resolved prefix.
   *
   * @param after list only files after this location
   * @param token {@link Page#next} of the page that ended at {@code after}, if known
   */
  Page list(String prefix, @Nullable String after, @Nullable String token);

  /** Reads the first {@code limit} bytes. Throws FILE_NOT_FOUND if the file is missing. */
  default byte[] read(String location, int limit) {
    return read(location, 0, limit);
  }

  /** Reads up to {@code limit} bytes from {@code offset}, or none past the end of the file. */
  byte[] read(String location, long offset, int limit);

  /** Creates or replaces a file atomically. */
  void write(String location, byte[] content);

  /** Like {@link #write}, from ranges of other files, of up to 5 GB in all. The files are kept. */
  void upload(String location, List<FileRange> content);

  default void upload(String location, Path content) {
    upload(location, List.of(FileRange.of(content)));
  }

  Optional<Versioned> readVersioned(String location);

  /** Writes only if the file still has that version. A null version means it must not exist. */
  boolean writeIf(String location, String text, @Nullable String version);

  /** Deletes files of one bucket. One that is already gone counts as deleted. */
  List<DeleteFailure> delete(List<String> locations);

  /** Reads the bucket's settings for a resolved prefix. */
  default Versioning versioning(String prefix) {
    return Versioning.NONE;
  }

  /** A version that was not restored. If {@code code} is transient, a retry may succeed. */
  record RestoreFailure(String location, String reason, ErrorCode code) {}

  /**
   * Lists the replaced and deleted objects that a versioned bucket keeps, each key's newest first.
   */
  default List<OldVersion> oldVersions(String prefix) {
    return List.of();
  }

  /**
   * Makes up to {@link #DELETE_BATCH} versions of one bucket current again, with their encryption.
   * It replaces no live object other than the one that the version was listed under.
   */
  default List<RestoreFailure> restore(List<OldVersion> versions) {
    return versions.stream()
        .map(
            old ->
                new RestoreFailure(
                    old.location(), "this storage keeps no versions", ErrorCode.STORAGE_ERROR))
        .toList();
  }

  /**
   * Returns a storage for one rewrite. Files written through it use the encryption key of the files
   * read through it, unless the user has chosen a key.
   */
  default Storage keeping(InputEncryption key) {
    return this;
  }

  default StorageProperties properties() {
    return StorageProperties.NONE;
  }

  default Optional<StoredFile> find(String location) {
    String resolved = resolve(location);
    return list(resolved, null, null).files().stream()
        .filter(file -> file.location().equals(resolved))
        .findFirst();
  }
}
