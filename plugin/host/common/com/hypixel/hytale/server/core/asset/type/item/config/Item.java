package com.hypixel.hytale.server.core.asset.type.item.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The server has the items in its {@code items.txt}, if any: one {@code ID,KEY,MAX_STACK,MAX_DURABILITY} on each line. */
public abstract class Item {
    public record Table(Map<String, Item> getAssetMap) {}

    private final String[] parts;

    Item(String[] parts) {
        this.parts = parts;
    }

    public abstract String getId();

    public String getTranslationKey() {
        return parts[1];
    }

    public int getMaxStack() {
        return Integer.parseInt(parts[2]);
    }

    public double getMaxDurability() {
        return Double.parseDouble(parts[3]);
    }

    public static Table getAssetMap() throws IOException {
        Map<String, Item> items = new HashMap<>();
        Path file = Path.of("items.txt");
        for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
            String[] parts = line.split(",");
            // The game's table always has one item of an anonymous class, which declares a getId of its own.
            items.put(parts[0], new Item(parts) {
                @Override
                public String getId() {
                    return parts[0];
                }
            });
        }
        return new Table(items);
    }
}
