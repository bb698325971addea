package dev.deice.core.run;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Suggestions;
import dev.deice.core.storage.Storage;
import dev.deice.core.table.FileDeleter;
import dev.deice.core.table.TableLayout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file in the table's metadata folder that tells other runs, local or in a stack, to skip the
 * table. It only avoids duplicate work. Safety never depends on it.
 */
record TableLease(Services services, TableLayout layout, String runId) {
  /** {@code machine} is set only for a local run, which is over when process {@code pid} ends. */
  record Holder(String runId, long untilMillis, @Nullable String machine, long pid) {}

  /** Takes or extends the lease. Returns a finding if another run holds it. */
  Optional<Finding> hold(long untilMillis) {
    Storage storage = services.storage();
    Optional<Storage.Versioned> stored = storage.readVersioned(layout.leaseFile());
    Optional<Holder> other =
        stored
            .flatMap(TableLease::parse)
            .filter(holder -> !holder.runId().equals(runId) && isLive(holder));
    if (other.isPresent()) {
      String holder = Suggestions.quote(other.get().runId());
      Instant until = Instant.ofEpochMilli(other.get().untilMillis());
      return Optional.of(
          heldByAnotherRun(
              "Run %s has this table until %s at the latest.".formatted(holder, until)));
    }
    boolean shell = services.host() == Services.Host.SHELL;
    var ours =
        new Holder(runId, untilMillis, shell ? machine() : null, ProcessHandle.current().pid());
    boolean written =
        storage.writeIf(
            layout.leaseFile(),
            Json.text(ours),
            stored.map(Storage.Versioned::version).orElse(null));
    // If a write's response was lost, its retry conflicts with our own lease.
    return written || isOurs()
        ? Optional.empty()
        : Optional.of(heldByAnotherRun("Another run took this table just now."));
  }

  /** For a command that has no rounds, and so cannot be skipped or go on later. */
  void holdOrRefuse() {
    Optional<Finding> busy = hold(services.clock().millis() + Duration.ofHours(1).toMillis());
    if (busy.isPresent()) {
      throw new DeiceException(ErrorCode.UNFINISHED, busy.get().message() + " Try again then.");
    }
  }

  void release() {
    if (isOurs()) {
      delete();
    }
  }

  /** Saves a read, for a run that took the lease and knows that it has not lapsed. */
  void delete() {
    FileDeleter.deleteOwn(services.storage(), layout.leaseFile());
  }

  private boolean isOurs() {
    return services
        .storage()
        .readVersioned(layout.leaseFile())
        .flatMap(TableLease::parse)
        .filter(holder -> holder.runId().equals(runId))
        .isPresent();
  }

  private boolean isLive(Holder holder) {
    boolean died =
        holder.machine() != null
            && holder.machine().equals(machine())
            && ProcessHandle.of(holder.pid()).isEmpty();
    return !died && holder.untilMillis() > services.clock().millis();
  }

  private static Optional<Holder> parse(Storage.Versioned stored) {
    return Json.readIfValid(stored.text(), Holder.class)
        .filter(holder -> Objects.nonNull(holder.runId()));
  }

  /** Identifies this boot and PID namespace. Returns null except on Linux. */
  private static @Nullable String machine() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException e) {
      return null;
    }
  }

  private static Finding heldByAnotherRun(String message) {
    return Finding.info(
        Finding.Code.RUN_IN_PROGRESS,
        message,
        "Nothing to do: the lease of a run that has died lapses by itself.");
  }
}
