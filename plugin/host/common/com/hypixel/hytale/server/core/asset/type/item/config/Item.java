package com.hypixel.hytale.server.core.asset.type.item.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The server has the items in its {@code items.txt}, if any: one {@code ID,KEY,MAX_STACK,MAX_DURABILITY} on each line. */
public record Item(String getId, String getTranslationKey, int getMaxStack, double getMaxDurability) {
    public record Table(Map<String, Item> getAssetMap) {}

    public static Table getAssetMap() throws IOException {
        Map<String, Item> items = new HashMap<>();
        Path file = Path.of("items.txt");
        for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
            String[] parts = line.split(",");
            items.put(parts[0], new Item(parts[0], parts[1], Integer.parseInt(parts[2]), Double.parseDouble(parts[3])));
        }
        return new Table(items);
    }
}
