package dev.deice.core.runtime;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks in parallel, since request latency dominates their time. With a width of one, they run
 * in order on the caller's thread.
 */
public record ParallelTasks(int width) {
  // Unbounded, since calls nest: a worker waiting for a thread from a full pool would deadlock.
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            var thread = new Thread(task, "deice-worker");
            thread.setDaemon(true);
            return thread;
          });

  public ParallelTasks atMost(int limit) {
    return new ParallelTasks(Math.min(width, limit));
  }

  /**
   * Applies the action to each item. After a failure no more items start. The failure is thrown
   * once the running items finish, so that no work outlives the call.
   */
  public <T> void forEach(List<T> items, Consumer<T> action) {
    if (Math.min(width, items.size()) <= 1) {
      items.forEach(action);
    } else {
      new Loop<>(items, action, Math.min(width, items.size())).run();
    }
  }

  /** Like {@link #forEach}, and returns the results in the order of the items. */
  public <T, R> List<R> map(List<T> items, Function<T, R> function) {
    var results = new AtomicReferenceArray<R>(items.size());
    List<Integer> indexes = IntStream.range(0, items.size()).boxed().toList();
    forEach(indexes, index -> results.set(index, function.apply(items.get(index))));
    return indexes.stream().map(results::get).toList();
  }

  private static final class Loop<T> {
    private final List<T> items;
    private final Consumer<T> action;
    private final int mostThreads;
    private final TableScope scope = TableScope.current();
    private final AtomicInteger next = new AtomicInteger();
    private final AtomicInteger threads = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Phaser running = new Phaser(1);

    Loop(List<T> items, Consumer<T> action, int mostThreads) {
      this.items = items;
      this.action = action;
      this.mostThreads = mostThreads;
    }

    void run() {
      addThreads();
      running.arriveAndAwaitAdvance();
      if (failure.get() instanceof RuntimeException e) {
        throw e;
      }
      if (failure.get() instanceof Error e) {
        throw e;
      }
    }

    /** Called again after each item, because the table's share of the threads can grow. */
    private void addThreads() {
      int started;
      while ((started = threads.get()) < mostThreads
          && started < scope.share().threads()
          && next.get() < items.size()) {
        if (threads.compareAndSet(started, started + 1)) {
          running.register();
          try {
            THREADS.execute(() -> scope.run(this::drain));
          } catch (RuntimeException | Error e) {
            fail(e);
            running.arriveAndDeregister();
            return;
          }
        }
      }
    }

    private void drain() {
      try {
        int index;
        while (failure.get() == null && (index = next.getAndIncrement()) < items.size()) {
          action.accept(items.get(index));
          addThreads();
        }
      } catch (RuntimeException | Error e) {
        fail(e);
      } finally {
        running.arriveAndDeregister();
      }
    }

    /** A real failure takes priority over running out of time. */
    private void fail(Throwable thrown) {
      failure.updateAndGet(
          first -> first == null || first instanceof TimeBudget.SpentException ? thrown : first);
    }
  }
}
