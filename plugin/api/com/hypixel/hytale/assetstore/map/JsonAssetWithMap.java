package com.hypixel.hytale.assetstore.map;

public interface JsonAssetWithMap {}
