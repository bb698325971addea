package dev.deice.core.run.report;

import java.util.List;

/** A stored report of one table, or an erasure's receipt. */
public record Report(List<TableReport> tables) {}
