package dev.deice.core.table.rows;

import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.TemporaryFolder;
import dev.deice.core.table.columns.NeedsRowsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the live rows of data files into new files, on the {@link ColumnPath} where that is
 * exact and otherwise on the {@link RowPath}. It commits and deletes nothing. Throws {@link
 * UnsupportedFileException} if none of the files can be rewritten exactly.
 */
public final class RowRewriter {
  private static final long LEAST_BYTES_EACH_CORE = 4 << 20;

  private static final long LEAST_MEMORY_EACH_CORE = 320 << 20;

  private final TableMetadata table;
  private final RewriteTask task;
  private final RewriteResources resources;
  private final OutputNames names;
  private final Predicate<List<TableFile>> worthwhile;
  private final Map<String, String> unsupported = new ConcurrentHashMap<>();

  /** Counts the outputs of all attempts, since a failed one may have uploaded some. */
  private final AtomicInteger outputs = new AtomicInteger();

  RowRewriter(
      TableMetadata table,
      RewriteTask task,
      RewriteResources resources,
      OutputNames names,
      Predicate<List<TableFile>> worthwhile) {
    this.table = table;
    this.task = task;
    this.resources = resources;
    this.names = names;
    this.worthwhile = worthwhile;
  }

  /** Rewrites and uploads. If inputs are unsupported, {@code worthwhile} decides on the rest. */
  public static RewriteResult rewrite(
      TableMetadata table,
      RewriteTask task,
      RewriteResources resources,
      OutputNames names,
      Predicate<List<TableFile>> worthwhile) {
    return new RowRewriter(table, task, resources, names, worthwhile).rewrite(null);
  }

  /** With {@code rowsBecause}, every file takes the row path. */
  RewriteResult rewrite(@Nullable String rowsBecause) {
    RewriteLimits.check(table, task.files());
    String reason = rowsBecause;
    Optional<RewriteResult> done = Optional.empty();
    while (done.isEmpty()) {
      try (var scratch = new ScratchFolder(resources)) {
        done = attempt(fetch(scratch), reason);
        // The file that needed the row path may be the one that is now left out.
        reason = rowsBecause;
      } catch (NeedsRowsException e) {
        reason = e.reason();
      } catch (IOException | UncheckedIOException e) {
        throw TemporaryFolder.failure(e);
      }
    }
    return done.get();
  }

  private RewriteContext fetch(ScratchFolder scratch) {
    var output = OutputSettings.of(table, task.specId(), FileContent.DATA, false);
    SortOrder order = task.ordering().bind(table.schema());
    List<TableFile> files = task.files();
    TableFile first = files.get(0);
    boolean stays =
        first.specId() == task.specId() && files.stream().allMatch(first::sharesPartitionWith);
    long bytes = files.stream().mapToLong(TableFile::bytes).sum();
    long useful =
        Math.min(bytes / LEAST_BYTES_EACH_CORE, resources.memoryBytes() / LEAST_MEMORY_EACH_CORE);
    // All outputs may be written before the first upload, and a sort keeps its runs until then.
    long needed = bytes * (order.isSorted() || !stays ? 3 : 2);
    if (needed > scratch.freeBytes()) {
      throw new UnsupportedFileException(
          "The temporary folder %s has too little room for a group that needs %s. %s"
              .formatted(TemporaryFolder.root(), Units.bytes(needed), TemporaryFolder.REMEDY));
    }
    // The footers decide which of the large files need not be downloaded.
    scratch.fetchEndsFirst(
        files, file -> stays && !order.isSorted() && file.bytes() >= Storage.LEAST_PART);
    Map<String, Integer> indexes = new HashMap<>();
    IntStream.range(0, files.size()).forEach(at -> indexes.put(files.get(at).location(), at));
    return RewriteContextBuilder.builder()
        .task(task)
        .resources(resources)
        .scratch(scratch)
        .output(output)
        .deletes(DeleteIndex.load(table, files, task.deletes(), scratch, resources))
        .order(order)
        .partition(stays ? first.values(output.spec()) : null)
        .cores((int) Math.max(1, Math.min(resources.cores(), useful)))
        .indexes(indexes)
        .deletedRows(new LongAdder())
        .build();
  }

  /** Returns empty if a file proved unsupported partway through. The retry leaves it out. */
  private Optional<RewriteResult> attempt(RewriteContext fetched, @Nullable String rowsBecause)
      throws IOException {
    RowReader reader = fetched.deletes().reader();
    forEachSupported(fetched, fetched.deletes()::checkUndisputed);
    var inputs = new ColumnInputs(fetched, rowsBecause);
    Consumer<TableFile> checkRows =
        file -> {
          if (!inputs.accepts(file)) {
            reader.checkSupported(file, fetched.output().schema());
          }
        };
    forEachSupported(fetched, checkRows);
    if (fetched.sorts() && inputs.rejectAllIfAny(supported())) {
      forEachSupported(fetched, checkRows);
    }
    List<TableFile> supported = supported();
    if (supported.isEmpty() || (!unsupported.isEmpty() && !worthwhile.test(supported))) {
      supported.forEach(
          file -> unsupported.put(file.location(), "The rest of its group is left alone."));
      return Optional.of(new RewriteResult(List.of(), new TreeMap<>(unsupported), 0));
    }
    RewriteContext context =
        fetched.withOutput(
            OutputSettings.of(table, task.specId(), FileContent.DATA, reader.foundRawLz4()));

    List<TableFile> byRow = supported.stream().filter(file -> !inputs.accepts(file)).toList();
    download(context, supported, inputs);
    List<LocalPart> rowParts =
        byRow.isEmpty() ? List.of() : new RowPath(context, unsupported).rewrite(byRow);
    if (supported.stream().anyMatch(file -> unsupported.containsKey(file.location()))) {
      return Optional.empty();
    }
    List<RewritePath> paths = new ArrayList<>();
    byRow.forEach(file -> paths.add(RewritePath.rows(file, inputs.reason(file))));
    List<Supplier<List<LocalPart>>> work = new ArrayList<>();
    if (byRow.size() < supported.size()) {
      work.addAll(new ColumnPath(context).plan(inputs.accepted(supported), paths::add));
    }
    rowParts.forEach(part -> work.add(() -> List.of(part)));
    List<TableFile> written =
        new OutputPipeline(context, names, outputs, sortOrderId(context.order())).run(work);
    return Optional.of(
        new RewriteResult(
            written,
            new TreeMap<>(unsupported),
            context.deletedRows().sum(),
            reader.uncountedRows(supported),
            RewritePath.merge(paths.stream())));
  }

  /** A large file that is copied whole stays in storage, and the upload takes it from there. */
  private static void download(RewriteContext context, List<TableFile> files, ColumnInputs inputs) {
    List<TableFile> wanted =
        new ArrayList<>(files.stream().filter(context.scratch()::isOnDemand).toList());
    wanted.removeIf(
        file ->
            inputs.accepted(List.of(file)).stream()
                .anyMatch(new ColumnPath(context)::leavesInStorage));
    if (!wanted.isEmpty()) {
      context.scratch().fetchEndsFirst(wanted);
    }
  }

  private @Nullable Integer sortOrderId(SortOrder order) {
    return task.ordering().interleaved()
        ? null
        : table.sortOrders().stream()
            .filter(order::sameOrder)
            .map(SortOrder::orderId)
            .findFirst()
            .orElse(null);
  }

  private List<TableFile> supported() {
    return task.files().stream().filter(file -> !unsupported.containsKey(file.location())).toList();
  }

  private void forEachSupported(RewriteContext context, Consumer<TableFile> check) {
    context
        .eachCore()
        .forEach(
            supported(),
            file -> {
              try {
                check.accept(file);
              } catch (UnsupportedFileException e) {
                unsupported.put(file.location(), e.reason());
              }
            });
  }
}
