package dev.deice.cli;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.TableLoop;
import picocli.CommandLine.Option;

/** The base of the commands that work on several tables at once. */
abstract class ParallelCommand extends OverviewCommand {
  static final int MOST = 128;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      order = 22,
      description = "The most tables to work on at once. Default: " + TableLoop.CONCURRENCY + ".")
  int concurrency = TableLoop.CONCURRENCY;

  @Option(names = "--quiet", order = 70, description = "Print nothing when all is well.")
  boolean quiet;

  @Override
  final boolean quiet() {
    return quiet;
  }

  @Override
  final int concurrency() {
    if (concurrency < 1 || concurrency > MOST) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "--concurrency is %d. Give a number from 1 to %d.".formatted(concurrency, MOST));
    }
    return concurrency;
  }
}
