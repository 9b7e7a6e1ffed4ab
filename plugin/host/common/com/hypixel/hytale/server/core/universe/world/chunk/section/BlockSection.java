package com.hypixel.hytale.server.core.universe.world.chunk.section;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;
import standin.Ground;

public record BlockSection(int height) implements Component<ChunkStore> {
    public static ComponentType<ChunkStore, BlockSection> getComponentType() {
        return new ComponentType<>(height -> new BlockSection((int) height));
    }

    public int get(int x, int y, int z) {
        return 32 * height + (y & 31) < Ground.heightAt(x, z) ? 1 : 0;
    }
}
