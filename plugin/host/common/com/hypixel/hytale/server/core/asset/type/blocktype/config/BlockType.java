package com.hypixel.hytale.server.core.asset.type.blocktype.config;

import com.hypixel.hytale.assetstore.map.BlockTypeAssetMap;
import com.hypixel.hytale.assetstore.map.JsonAssetWithMap;
import com.hypixel.hytale.protocol.BlockMaterial;

public record BlockType(BlockMaterial getMaterial, int getDamageToEntities) implements JsonAssetWithMap {
    public static BlockTypeAssetMap<BlockType> getAssetMap() {
        return new BlockTypeAssetMap<>() {
            @Override
            public BlockType getAsset(int index) {
                return new BlockType(index == 0 ? BlockMaterial.Empty : BlockMaterial.Solid, 0);
            }
        };
    }
}
