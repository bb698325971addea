package dev.deice.core.steps.compact;

import dev.deice.core.policy.PolicyKey;
import dev.deice.core.table.contents.DeleteEstimates;
import dev.deice.core.table.contents.RangeOverlap;
import dev.deice.core.table.contents.SortKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;

/** Selects the data files of one partition that are worth rewriting, and groups them. */
record FileSelector(
    CompactionOptions options, DeleteEstimates deletes, String settingsHash, String run) {
  // A file this many times larger than the rest of its group gains little from a rewrite.
  private static final int DOMINANT_SIZE_RATIO = 4;

  /** Files to rewrite together. {@code whole} means that rewriting only some gains nothing. */
  record Selection(List<DataFile> files, String reason, boolean whole) {}

  FileSelector(CompactionOptions options, DeleteEstimates deletes, String runId) {
    this(
        options,
        deletes,
        OutputTag.settingsHash(options.ordering(), options.targetBytes()),
        OutputTag.digest(runId));
  }

  List<Selection> among(List<DataFile> files, PartitionSpec spec) {
    List<Selection> selections = new ArrayList<>();
    List<DataFile> rest = new ArrayList<>();
    Optional<SortKey> key =
        spec.specId() == options.spec().specId()
            ? SortKey.of(options.order(), spec)
            : Optional.empty();
    boolean ranged = key.filter(this::hasRanges).isPresent();
    for (List<DataFile> chain :
        ranged ? new FileRanges(key.get().fieldId(), key.get().type()).of(files) : List.of(files)) {
      long depth = key.map(by -> depth(chain, by)).orElse(0L);
      if (key.isPresent() && chain.size() > 1 && chain.stream().allMatch(this::isForced)) {
        selections.add(new Selection(chain, "rewriteAll", true));
      } else if (depth >= options.policy().number(PolicyKey.OVERLAP_THRESHOLD)) {
        selections.add(
            new Selection(
                filesToSort(chain, key.orElseThrow()), "overlap " + depth + " deep", true));
      } else {
        chain.stream()
            .filter(file -> isSmall(file) || reasonAlone(file).isPresent())
            .forEach(rest::add);
      }
    }
    pack(rest).forEach(bin -> worthwhile(bin).ifPresent(selections::add));
    return selections;
  }

  private boolean hasRanges(SortKey key) {
    return !options.interleaved() && key.transform().preservesOrder();
  }

  private long depth(List<DataFile> files, SortKey key) {
    if (!hasRanges(key)) {
      return sortedRuns(files);
    }
    RangeOverlap overlap = key.overlap(files);
    return Math.min(sortedRuns(files), overlap.depth() + files.size() - overlap.measuredFiles());
  }

  /** Sorts only the few small files of a large sorted partition, if that cuts overlap enough. */
  private List<DataFile> filesToSort(List<DataFile> chain, SortKey key) {
    List<DataFile> small = chain.stream().filter(this::isSmall).toList();
    List<DataFile> large = chain.stream().filter(file -> !isSmall(file)).toList();
    return bytes(small) * DOMINANT_SIZE_RATIO < bytes(large)
            && depth(large, key) + 1 < options.policy().number(PolicyKey.OVERLAP_THRESHOLD)
        ? small
        : chain;
  }

  /** Counts the outputs of one sort as one run: they do not overlap, whatever their bounds say. */
  private long sortedRuns(List<DataFile> files) {
    return files.stream()
        .map(file -> currentTag(file).map(OutputTag::rewrite).orElse(file.location()))
        .distinct()
        .count();
  }

  private Optional<OutputTag> currentTag(DataFile file) {
    return OutputTag.of(file.location()).filter(tag -> tag.settingsHash().equals(settingsHash));
  }

  boolean isSmall(DataFile file) {
    return file.fileSizeInBytes() < options.minBytes()
        && currentTag(file).filter(OutputTag::full).isEmpty();
  }

  private boolean isForced(DataFile file) {
    return options.policy().isOn(PolicyKey.REWRITE_ALL)
        && OutputTag.of(file.location()).filter(tag -> tag.run().equals(run)).isEmpty();
  }

  /** Returns the reason to rewrite the file even on its own, if there is one. */
  private Optional<String> reasonAlone(DataFile file) {
    DeleteEstimates.Load load = deletes.of(file);
    if (load.files() > 0
        && load.share() >= options.policy().share(PolicyKey.DELETE_RATIO_THRESHOLD)) {
      return Optional.of("deleted rows");
    }
    if (options
        .policy()
        .given(PolicyKey.DELETE_FILE_THRESHOLD)
        .filter(least -> load.files() >= Long.parseLong(least))
        .isPresent()) {
      return Optional.of("delete files");
    }
    if (file.fileSizeInBytes() > options.maxBytes() && currentTag(file).isEmpty()) {
      return Optional.of("large files");
    }
    return isForced(file) ? Optional.of("rewriteAll") : Optional.empty();
  }

  /** Packs adjacent files together to keep bounds narrow, and avoids a small last group. */
  private List<List<DataFile>> pack(List<DataFile> files) {
    long total = bytes(files);
    long even = total / (total / options.groupBytes() + 1) + 1;
    List<List<DataFile>> bins = new ArrayList<>();
    long bytes = 0;
    for (DataFile file : files) {
      if (bins.isEmpty()
          || bytes >= even
          || bytes + file.fileSizeInBytes() > options.groupBytes()) {
        bins.add(new ArrayList<>());
        bytes = 0;
      }
      bins.get(bins.size() - 1).add(file);
      bytes += file.fileSizeInBytes();
    }
    return bins;
  }

  Optional<Selection> worthwhile(List<DataFile> bin) {
    List<DataFile> files = new ArrayList<>(bin);
    long total = bytes(bin);
    for (DataFile file :
        bin.stream()
            .sorted(Comparator.comparingLong(DataFile::fileSizeInBytes).reversed())
            .toList()) {
      long size = file.fileSizeInBytes();
      if (reasonAlone(file).isPresent()
          || size < options.outputBytes() / 16
          || size <= (total - size) * DOMINANT_SIZE_RATIO) {
        break;
      }
      files.remove(file);
      total -= size;
    }
    boolean merges =
        files.size() > Math.max(1, options.filesFor(total))
            && (files.size() >= options.leastInputs() || total > options.outputBytes());
    return files.stream()
        .flatMap(file -> reasonAlone(file).stream())
        .findFirst()
        .or(() -> merges ? Optional.of("small files") : Optional.empty())
        .map(reason -> new Selection(files, reason, false));
  }

  static long bytes(List<? extends ContentFile<?>> files) {
    return files.stream().mapToLong(ContentFile::fileSizeInBytes).sum();
  }
}
