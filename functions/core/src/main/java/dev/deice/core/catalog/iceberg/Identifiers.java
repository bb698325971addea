package dev.deice.core.catalog.iceberg;

import dev.deice.core.catalog.TableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/** Converts between {@link TableName} and Iceberg's identifiers. */
final class Identifiers {
  private static final int DEEPEST = 16;

  private final Map<TableName, TableIdentifier> listed = new ConcurrentHashMap<>();

  /** Splits the namespace at each dot, unless a listing showed that the dot is part of a name. */
  TableIdentifier of(TableName name) {
    return listed.getOrDefault(
        name, TableIdentifier.of(Namespace.of(name.database().split("\\.", -1)), name.table()));
  }

  /** Lists the tables of every namespace, including nested ones. */
  List<TableName> walk(
      Function<Namespace, List<Namespace>> children,
      Function<Namespace, List<TableIdentifier>> tables) {
    Set<Namespace> seen = new LinkedHashSet<>();
    Deque<Namespace> open = new ArrayDeque<>(List.of(Namespace.empty()));
    while (!open.isEmpty()) {
      // A server without nested namespaces may return the top level again.
      children.apply(open.pop()).stream()
          .filter(seen::add)
          .filter(child -> child.length() < DEEPEST)
          .forEach(open::add);
    }
    return seen.stream()
        .flatMap(namespace -> tables.apply(namespace).stream())
        .distinct()
        .map(this::remember)
        .sorted()
        .toList();
  }

  TableName remember(TableIdentifier table) {
    var name = new TableName(table.namespace().toString(), table.name());
    listed.put(name, table);
    return name;
  }
}
