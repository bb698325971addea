package dev.deice.aws;

import dev.deice.core.storage.FileRange;
import dev.deice.core.storage.Storage;
import java.util.ArrayList;
import java.util.List;

/**
 * Cuts an upload into parts. A part that is one stored range can be copied within S3.
 *
 * @param leastBytes the smallest part that S3 takes, other than the last
 */
record S3Parts(long leastBytes, long usualBytes) {
  static final S3Parts DEFAULT = new S3Parts(Storage.LEAST_PART, 32 << 20);

  static boolean isCopy(List<FileRange> part) {
    return part.size() == 1 && part.get(0).stored();
  }

  List<List<FileRange>> cut(List<FileRange> content) {
    List<List<FileRange>> parts = new ArrayList<>(List.of(new ArrayList<>()));
    for (FileRange range : content) {
      long open = FileRange.length(parts.get(parts.size() - 1));
      // The open part takes the start of a copied range, if it would otherwise be too small.
      long lent = open == 0 ? 0 : Math.max(0, leastBytes - open);
      if (range.stored() && range.length() - lent >= leastBytes) {
        send(range.slice(0, lent), parts);
        copy(range.slice(lent, range.length()), parts);
      } else {
        send(range, parts);
      }
    }
    parts.removeIf(List::isEmpty);
    return parts;
  }

  private void send(FileRange range, List<List<FileRange>> parts) {
    for (long from = 0; from < range.length(); ) {
      List<FileRange> open = parts.get(parts.size() - 1);
      long to = Math.min(range.length(), from + usualBytes - FileRange.length(open));
      open.add(range.slice(from, to).unstored());
      from = to;
      if (FileRange.length(open) == usualBytes) {
        parts.add(new ArrayList<>());
      }
    }
  }

  private void copy(FileRange range, List<List<FileRange>> parts) {
    long count = Math.max(1, range.length() / usualBytes);
    for (long index = 0; index < count; index++) {
      parts.add(
          List.of(
              range.slice(range.length() * index / count, range.length() * (index + 1) / count)));
    }
    parts.add(new ArrayList<>());
  }
}
